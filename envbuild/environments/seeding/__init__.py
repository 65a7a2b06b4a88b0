"""Made-up state, made through the learned creates. Only `values` imports Faker, and serving imports none of it."""
