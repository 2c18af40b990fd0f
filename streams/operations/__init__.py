"""What an operator changes. Commands and web forms call these functions, on either runtime."""
