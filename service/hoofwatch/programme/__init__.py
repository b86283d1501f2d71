"""A farm's foot care: lists for the trimmer, figures for the vet, and reports for the buyer."""
