"""XML, SOAP and XML-RPC as data, and back. docs/xml.md describes the mapping."""
