version: v2
lint:
  use: [STANDARD]
  # Every write answers with a PutResponse or a DeleteResponse.
  except: [RPC_REQUEST_RESPONSE_UNIQUE, RPC_RESPONSE_STANDARD_NAME]
breaking:
  use: [FILE]
