"""Plain facts about values. Nothing here touches an array library."""
