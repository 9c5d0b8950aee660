"""Speed, beside what a competent user would write with the same libraries."""
