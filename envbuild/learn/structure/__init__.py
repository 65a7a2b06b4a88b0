"""What the captures show before any rule: routes, types, identity and each entity's timeline."""
