"""Every setting, defined once, and how its value is found."""
