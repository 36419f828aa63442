"""Knowledge items: Markdown files that stay files."""
