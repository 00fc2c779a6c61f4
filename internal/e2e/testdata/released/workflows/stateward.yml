# Settings of stateward. Only the copy on the default branch counts.

# The branch that work goes to.
branch: "main"

# Who may decide. Without this list, it is everyone with admin permission.
# owners: [first-login, second-login]
record-merges: true
