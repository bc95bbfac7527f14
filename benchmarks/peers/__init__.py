"""The other tools, each as the script that a competent user would write for it."""
