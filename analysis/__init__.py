"""A meta series and what can be measured on it."""
