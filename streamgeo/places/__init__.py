"""The gazetteer, the taggers and the resolvers."""
