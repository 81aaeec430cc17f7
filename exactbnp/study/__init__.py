"""The simulation study of Tardella and Alunni Fegatelli."""
