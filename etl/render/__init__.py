"""Captures to layouts. All that needs Chromium is here."""
