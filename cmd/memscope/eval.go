package main

import (
	"encoding/json"
	"fmt"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/memscope/memscope/internal/eval"
)

func evalCommand() *cobra.Command {
	var (
		options           eval.Options
		embedding         embeddingFlags
		tokenFile, caFile string
		asJSON            bool
	)
	command := &cobra.Command{
		Use:   "eval DIR",
		Short: "Measure how well recall finds the evidence for questions about conversations",
		Long: `Load the conversations in DIR, ask their questions, and print evidence recall, MRR and latency.
Without --url, they go to a server that lasts for this run. Each .json file is one conversation:

  {"name": "ana",
   "sessions": [{"id": "s1", "messages": [
     {"id": "m1", "speaker": "Ana", "text": "I moved to Porto.", "time": "2026-01-31T09:30:00Z"}]}],
   "questions": [{"text": "Where does Ana live?", "category": "places", "evidence": ["m1"]}]}`,
		Args: takes("one folder of conversations, or one file", 1),
		RunE: func(command *cobra.Command, args []string) (err error) {
			if options.Token, err = secret("--token-file", tokenFile, "MEMSCOPE_TOKEN"); err != nil {
				return err
			}
			if options.Transport, err = trusting(caFile); err != nil {
				return err
			}
			if options.Embedding, err = embedding.read(command.Flags()); err != nil {
				return err
			}
			options.Progress, options.Log = command.ErrOrStderr(), logr.FromContextOrDiscard(command.Context())
			report, err := eval.Run(command.Context(), args[0], options)
			if err != nil {
				return err
			}
			if asJSON {
				return json.NewEncoder(command.OutOrStdout()).Encode(report)
			}
			_, err = fmt.Fprint(command.OutOrStdout(), report.Table())
			return err
		},
	}
	flags, throwaway, running := command.Flags(), &pflag.FlagSet{}, &pflag.FlagSet{}
	embedding.register(throwaway)
	throwaway.StringVar(&options.ModelDir, "model-dir", "", "`DIR` with the local models (default: downloaded once)")
	flags.StringVar(&options.URL, "url", "", "`URL` of a running server; what is loaded there is removed afterwards")
	running.StringVar(&options.Scope, "scope", "", "that server's scope, as `NAMESPACE/NAME` (default default/default)")
	running.StringVar(&tokenFile, "token-file", "", "`FILE` with the scope's key (default $MEMSCOPE_TOKEN)")
	registerCA(running, &caFile)
	flags.AddFlagSet(tie(throwaway, onlyWithout, "url"))
	flags.AddFlagSet(tie(running, onlyWith, "url"))
	flags.BoolVar(&options.Rerank, "rerank", false, "ask for each recall to be reranked")
	flags.BoolVar(&asJSON, "json", false, "print JSON in place of the table")
	return command
}
