"""The env server: steps many games, explores, and ships transitions. It never imports torch."""
