"""`ipocast import`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from ipocast.core.errors import InputError

app = typer.Typer()
commands = typer.Typer(
    help="Add downloaded files to a market folder, or LLM replies to a workspace.",
    no_args_is_help=True,
)
app.add_typer(commands, name="import")

Folder = Annotated[Path, typer.Argument(metavar="DIR", help="The market folder.", file_okay=False)]
Files = Annotated[list[Path], typer.Argument(help="Files, or folders of them.")]


@commands.command()
def deals(
    folder: Folder,
    files: Files,
    column: Annotated[
        list[str] | None,
        typer.Option(metavar="OURS=THEIRS", help="Such as 'listing_date=IPO Date'. Repeatable."),
    ] = None,
    offerings: Annotated[
        bool,
        typer.Option("--offerings", help="The list is complete: add it to the weekly counts too."),
    ] = False,
) -> None:
    """Priced deals from Nasdaq's calendar, IPOScoop's scorecard, or a list of your own."""
    from ipocast.sources.importers.deals import import_deals

    pairs = [pair.partition("=") for pair in column or []]
    if not all(ours and theirs for ours, _, theirs in pairs):
        raise InputError("--column takes OURS=THEIRS, such as 'listing_date=IPO Date'")
    print(
        import_deals(folder, files, {ours.strip(): theirs for ours, _, theirs in pairs}, offerings)
    )


@commands.command()
def prices(
    folder: Folder,
    files: Files,
    ticker: Annotated[
        str | None, typer.Option(help="Whose prices, if neither the file nor its name says.")
    ] = None,
    price_scale: Annotated[
        float | None,
        typer.Option(help="Puts the offer price on the file's scale: 10 after a 1-for-10 split."),
    ] = None,
) -> None:
    """Daily prices from a vendor, one file for each ticker."""
    from ipocast.sources.importers.prices import import_prices

    print(import_prices(folder, files, ticker, price_scale))


@commands.command()
def edgar(
    folder: Folder,
    files: Files,
    offerings: Annotated[
        bool, typer.Option("--offerings", help="Count each form 424B4 as a priced offering.")
    ] = False,
) -> None:
    """EDGAR's daily or quarterly indexes."""
    from ipocast.sources.importers.edgar import import_edgar

    print(import_edgar(folder, files, offerings))


@commands.command()
def charts(
    folder: Folder,
    files: Files,
    region: Annotated[
        str, typer.Option(help="The chart's region, as the files name it.")
    ] = "global",
) -> None:
    """Spotify's daily Top 200 and audio features."""
    from ipocast.sources.importers.charts import import_charts

    print(import_charts(folder, files, region))


@commands.command()
def lyrics(
    folder: Folder,
    lexicon: Annotated[Path, typer.Option(help="Your copy of NRC-VAD or of Warriner's norms.")],
    files: Annotated[
        list[Path] | None, typer.Argument(help="Lyrics: .txt files or tables.")
    ] = None,
    genius: Annotated[
        bool,
        typer.Option(
            "--genius",
            help="Read unscored tracks' lyrics from Genius's pages, which its terms do not allow "
            "without a licence. Needs GENIUS_ACCESS_TOKEN.",
        ),
    ] = False,
    genius_api: Annotated[
        str, typer.Option(hidden=True, envvar="IPOCAST_GENIUS_API_URL")
    ] = "https://api.genius.com",
    genius_pages: Annotated[
        str, typer.Option(hidden=True, envvar="IPOCAST_GENIUS_URL")
    ] = "https://genius.com",
) -> None:
    """Score lyrics for valence and arousal. The scores are kept, and never the text."""
    from ipocast.sources.importers.genius import lyrics_from_genius
    from ipocast.sources.importers.lexicon import read_lexicon
    from ipocast.sources.importers.lyrics import import_lyrics, score_unscored

    token = os.environ.get("GENIUS_ACCESS_TOKEN", "").strip()
    if not (files or genius):
        raise InputError("give files of lyrics, or --genius")
    if genius and not token:
        raise InputError("--genius needs an API token in GENIUS_ACCESS_TOKEN")
    words = read_lexicon(lexicon)
    if files:
        print(import_lyrics(folder, files, words))
    if genius:
        with lyrics_from_genius(token, genius_api, genius_pages) as lyrics_of:
            print(score_unscored(folder, lyrics_of, words))
