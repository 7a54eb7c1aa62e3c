package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/memscope/memscope/internal/display"
	"github.com/memscope/memscope/internal/importer"
	"github.com/memscope/memscope/internal/remote"
	"github.com/memscope/memscope/internal/terminal"
)

func importCommand() *cobra.Command {
	var (
		job  importer.Job
		zone string
	)
	command := &cobra.Command{
		Use:   "import FILE",
		Short: "Import an export, or the conversations and memories of another program",
		Long: `Import a memscope export, an OpenClaw transcript, OpenAI-style messages, ChatGPT's conversations.json
or Mem0's memories. The format is told from the content, and - is standard input.
A file with an error stores nothing, and a second run adds only what is new.`,
		Args:    takes("one file, or - for standard input", 1),
		PreRunE: refuseEmpty,
		RunE: withScope(func(command *cobra.Command, scope *remote.Scope, args []string) (err error) {
			if zone != "" {
				if job.Zone, err = time.LoadLocation(zone); err != nil {
					return fmt.Errorf("--time-zone %q is not a zone such as UTC, Local or Europe/Berlin", zone)
				}
			}
			job.Scope, job.Progress = scope.Client, onTerminal(command.ErrOrStderr())
			report, err := importFile(command.Context(), job, args[0])
			if err != nil {
				return err
			}
			_, err = io.WriteString(command.OutOrStdout(), importSummary(report))
			return err
		}),
	}
	flags := command.Flags()
	registerTarget(flags)
	flags.BoolVar(&job.DryRun, "dry-run", false, "check and count, and store nothing")
	flags.BoolVar(&job.IfAbsent, "if-absent", false, "keep each memory that exists, even with other content")
	flags.StringVar(&job.User, "user", "", "`ID` of the user, where the file names none")
	flags.StringVar(&job.Agent, "agent", "", "`ID` of the agent, where the file names none")
	flags.StringVar(&job.Format, "format", "", "`NAME` of the format: "+importer.Formats+" (default: told from the content)")
	flags.StringVar(&zone, "time-zone", "", "`ZONE` of the times that have none, such as UTC, Local or Europe/Berlin")
	return command
}

func importFile(ctx context.Context, job importer.Job, path string) (report importer.Report, err error) {
	file, size := os.Stdin, int64(-1)
	if path == "-" {
		path = "standard input"
	} else {
		if file, err = os.Open(path); err != nil {
			return report, err
		}
		defer func() { _ = file.Close() }()
	}
	if info, err := file.Stat(); err == nil && info.IsDir() {
		return report, fmt.Errorf("%s is a folder: import its files one at a time", path)
	} else if err == nil && info.Mode().IsRegular() {
		size = info.Size()
	}
	if report, err = job.Run(ctx, file, size); err != nil {
		return report, fmt.Errorf("importing %s: %w", path, err)
	}
	return report, nil
}

func importSummary(report importer.Report) string {
	verb := "Added"
	if report.DryRun {
		verb = "Would add"
	}
	lines := []string{fmt.Sprintf("%s %s; %d already there.", verb, display.Records(report.Imported), report.Unchanged)}
	if report.Degraded {
		lines = append(lines, "The embedder is down: keywords find these now, and their vectors will follow.")
	}
	for _, note := range report.Notes {
		lines = append(lines, terminal.Line(note.String()))
	}
	return strings.Join(lines, "\n") + "\n"
}

// onTerminal keeps progress out of logs.
func onTerminal(out io.Writer) io.Writer {
	if terminal.Is(out) {
		return out
	}
	return io.Discard
}
