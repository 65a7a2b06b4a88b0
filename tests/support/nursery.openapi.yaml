openapi: 3.0.3
info: {title: Nursery, version: "1"}
servers:
  - url: https://nursery.example.test/{base}
    variables:
      base: {default: api}
paths:
  /beds:
    get: {responses: {200: {description: The beds}}}
  /beds/{bedId}:
    get: {responses: {200: {description: A bed}}}
  /beds/{bedId}/summary:
    get: {responses: {200: {description: How many plants it has}}}
  /beds/{bedId}/copy:
    post: {responses: {200: {description: Another bed like it}}}
  /beds/{bedId}/plants/{plantId}:
    delete: {responses: {204: {description: Deleted}}}
  /plants:
    delete: {responses: {200: {description: Deletes every plant}}}
  /seasons:
    get: {responses: {200: {description: The season}}}
  /settings/mail:
    get: {responses: {200: {description: The mail server}}}
  /orders:
    post:
      requestBody:
        content:
          application/json:
            schema: {type: object, properties: {name: {type: string}}}
      responses: {201: {description: Ordered for good}}
  /tools:
    get:
      parameters:
        - {name: size, in: query, schema: {$ref: "#/components/schemas/Size"}}
      responses: {200: {description: The tools}}
    post:
      requestBody: {$ref: "#/components/requestBodies/Tool"}
      responses: {201: {$ref: "#/components/responses/Tool"}}
  /tools/{tool-id}:
    get: {responses: {200: {$ref: "#/components/responses/Tool"}}}
    patch:
      requestBody: {$ref: "#/components/requestBodies/Tool"}
      responses: {200: {$ref: "#/components/responses/Tool"}}
    delete: {responses: {204: {description: Deleted}}}
  /tools/{tool-id}/blunt:
    post: {responses: {200: {$ref: "#/components/responses/Tool"}}}
components:
  requestBodies:
    Tool:
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Tool"}
  responses:
    Tool:
      description: A tool
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Tool"}
  schemas:
    Size: {type: string, enum: [small, large]}
    Tool:
      allOf:
        - properties:
            id: {type: integer, readOnly: true}
        - required: [name]
          properties:
            name: {type: string}
            size: {$ref: "#/components/schemas/Size"}
            sharp: {type: boolean}
            owner_id: {type: integer}
            manual_url: {type: string, format: uri}
            part_of: {$ref: "#/components/schemas/Tool"}
