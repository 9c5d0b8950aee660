# The LLM benchmark for peak forecasts. docs/llm.md explains every key.
llm:
  run: []  # the models to ask, such as [local]; none by default
  budget: 0  # US dollars that this workspace may spend, over all its runs
  attempts: 3  # replies asked for until one is valid
  models:
    local:
      url: http://127.0.0.1:9931/v1
      model: SmolLM2-135M-Instruct
      temperatures: [0.2, 0.5, 0.8]
      price: {input: 0, output: 0}
      context: 1536
      max_tokens: 80
      concurrency: 1
      seed: 0
      extra: {top_k: 0, top_p: 1, min_p: 0}  # llama.cpp's own cut-offs would damp the sweep
    # The paper's three. Prices are dollars for a million tokens: check them before you run.
    gemini:
      url: https://generativelanguage.googleapis.com/v1beta/openai/
      model: gemini-3.1-pro-preview
      key_env: GEMINI_API_KEY
      temperatures: [0.2, 0.5, 0.8]
      price: {input: 2, output: 12}
    gpt:
      url: https://api.openai.com/v1
      model: gpt-5.4
      key_env: OPENAI_API_KEY
      temperatures: [0.2, 0.5, 0.8]
      fixed_temperature: 1  # while it reasons, it takes no other
      price: {input: 2.5, output: 15}
      limit_name: max_completion_tokens
      extra: {reasoning_effort: high}
    grok:
      url: https://api.x.ai/v1
      model: grok-4.20-0309-reasoning
      key_env: XAI_API_KEY
      temperatures: [0.4, 1.0, 1.6]
      price: {input: 1.25, output: 2.5}
