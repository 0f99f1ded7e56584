"""What the API, the pages, the report and the doctor show."""
