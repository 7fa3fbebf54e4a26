"""What several catalog formats share."""
