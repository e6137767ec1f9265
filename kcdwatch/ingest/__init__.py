"""From the web and from files to articles. Nothing here touches the database."""
