"""Every quantity that has a name, declared once for Python, the commands, tables, grading and audits."""
