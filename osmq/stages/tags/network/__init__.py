"""The neural network that scores categories: its examples, their encoding, its layers and its optimizer."""
