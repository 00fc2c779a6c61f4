// The least that a Probot app can do with a comment.
module.exports = (app) => app.on("issue_comment.created", () => {});
