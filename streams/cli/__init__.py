"""The `kraul` command."""
