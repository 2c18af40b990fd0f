"""What commands and web pages show of an installation. Each view is a plain value that encodes as JSON."""
