"""What an operator does with the log: replay it, follow it, back it up. Each works on either runtime."""
