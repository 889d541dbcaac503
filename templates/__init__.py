"""The Jinja templates of each SQL stage."""
