"""Data made from a seed, kept between runs."""
