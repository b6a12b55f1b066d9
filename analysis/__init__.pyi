from .validation import validate as validate
