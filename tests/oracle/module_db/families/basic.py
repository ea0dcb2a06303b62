"""Linear and Embedding."""

from module_db.binding import bind

bind("Linear Embedding")
