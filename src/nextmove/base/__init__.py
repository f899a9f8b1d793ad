"""What every layer needs: errors, stated choices, progress, safe files and kernel compilation."""
