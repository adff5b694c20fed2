# Folders that Riffle does not watch. You can edit this file while the service runs.
# Delete an entry to have its folder watched again. To keep Riffle from excluding a folder,
# add a list named `never` that holds its path.
version: 1
detected:
user:
  - '*.bak'
