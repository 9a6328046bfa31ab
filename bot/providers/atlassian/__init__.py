"""What Jira and Confluence have in common."""
