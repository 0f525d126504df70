"""Super Mario Bros.: one life in one stage."""
