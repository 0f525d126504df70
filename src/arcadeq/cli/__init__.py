"""The command line. Each command imports what it needs, so that none pays for torch in vain."""
