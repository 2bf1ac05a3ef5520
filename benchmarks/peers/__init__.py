"""Other ways to run the same GA, each as its own experts would."""
