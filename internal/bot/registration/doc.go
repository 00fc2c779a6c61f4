// Package registration registers stateward's GitHub App, which is what "bot setup"
// does. It also holds the one statement of what the App needs: [Permissions] and
// [Events].
//
// GitHub has no API that creates an App. Its manifest flow needs a browser in
// which somebody is signed in, so [Main] is a web server for a few minutes:
//
//  1. It prints the URL of a page on loopback that explains the permissions.
//  2. That page's form posts the manifest to GitHub, where the user confirms.
//  3. GitHub creates the App and sends the browser back with a code.
//  4. The code is exchanged for the App's credentials, which go into a file of mode 0600.
//
// # Who may take part
//
// Whoever could hand in a code could have the user run and install a stranger's
// App, and loopback is open to every user of the machine and to every web page in
// the browser. So each request must bear a random state, which only the printed
// URL and GitHub's redirect have, and must name a loopback host, which a page that
// has pointed its own domain at 127.0.0.1 cannot do.
//
// # The credentials come once
//
// GitHub converts a code only once, so Main first checks that it can create the file. If
// writing it fails all the same, the server stays up with the credentials in
// memory, and reloading the page tries again. If it is stopped first, it leaves
// them in a private temporary file. They never reach the terminal or the browser,
// and neither does an error that quotes the code.
package registration
