// No rule at all: whatever a token's rights allow is written.
@id("allow-by-default")
permit (principal, action, resource);
