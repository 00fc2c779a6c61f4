package testenv

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"
)

// phoneWidth is the width of a common phone's screen, in CSS pixels.
const phoneWidth = 390

// phonePage is a page that shows one comment roughly as GitHub does. Its verbs are the width, the author and the body.
const phonePage = `<!doctype html><meta charset="utf-8"><style>
body { margin: 0; width: %dpx; font: 14px/1.5 -apple-system, "Segoe UI", "Liberation Sans", sans-serif; color: #1f2328 }
article { margin: 8px; border: 1px solid #d1d9e0; border-radius: 6px; overflow-wrap: break-word }
header { padding: 8px 16px; background: #f6f8fa; border-bottom: 1px solid #d1d9e0; font-weight: 600 }
main { padding: 16px } main > :first-child { margin-top: 0 } main > :last-child { margin-bottom: 0 }
p, pre, blockquote, details, ul, table { margin: 0 0 16px } ul { padding-left: 2em } a { color: #0969da }
h1, h2, h3, h4 { margin: 24px 0 16px; line-height: 1.25 } h3 { font-size: 1.25em }
code { font: 85%% ui-monospace, "Liberation Mono", monospace; padding: .2em .4em; background: #818b981f; border-radius: 6px }
pre { padding: 16px; overflow: auto; background: #f6f8fa; border-radius: 6px } pre code { padding: 0; background: none }
blockquote { padding: 0 1em; color: #59636e; border-left: .25em solid #d1d9e0 } blockquote p { margin: 0 }
hr { height: .25em; margin: 24px 0; border: 0; background: #d1d9e0 }
table { display: block; overflow: auto; border-collapse: collapse } td, th { padding: 6px 13px; border: 1px solid #d1d9e0 }
</style><article><header>%s</header><main>%s</main></article>`

// Photograph writes a PNG file that shows the top of a comment on a phone, down
// to a height in CSS pixels. It needs the program chromium on the PATH.
func Photograph(ctx context.Context, file, author, markdown string, height int) error {
	var body bytes.Buffer
	converter := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(html.WithUnsafe(), html.WithHardWraps()))
	if err := converter.Convert([]byte(markdown), &body); err != nil {
		return err
	}
	file, err := filepath.Abs(file)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "stateward-phone-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	page := filepath.Join(dir, "comment.html")
	if err := os.WriteFile(page, fmt.Appendf(nil, phonePage, phoneWidth, author, &body), 0o644); err != nil {
		return err
	}

	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--user-data-dir=" + filepath.Join(dir, "profile"),
		"--hide-scrollbars", "--force-device-scale-factor=2", fmt.Sprintf("--window-size=%d,%d", phoneWidth, height), "--screenshot=" + file,
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // Chromium does not start as root without it.
	}
	if out, err := exec.CommandContext(ctx, "chromium", append(args, "file://"+page)...).CombinedOutput(); err != nil {
		return fmt.Errorf("take a picture with chromium: %w\n%s", err, out)
	}
	return nil
}
