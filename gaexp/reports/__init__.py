"""From stored runs to statistics, figures and a page. Only landscapes need the engine."""
