package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// A group is a set of options under one heading of the help.
type group struct {
	title  string
	shared bool // only the help of embed lists it
	flags  []*pflag.Flag
}

func newGroup(title string, define func(*pflag.FlagSet)) group {
	g, set := group{title: title}, &pflag.FlagSet{}
	define(set)
	set.VisitAll(func(flag *pflag.Flag) { g.flags = append(g.flags, flag) })
	return g
}

// without returns the group less the named options.
func (g group) without(names ...string) group {
	g.flags = slices.DeleteFunc(slices.Clone(g.flags), func(flag *pflag.Flag) bool { return slices.Contains(names, flag.Name) })
	return g
}

// A command is one verb of the command line.
type command struct {
	use     string // the verb, and a word in capitals for each argument
	short   string
	long    string
	listing string // lines that follow long as they are
	example string
	groups  []group

	// check finds mistakes in the command line, before any work. It may be nil.
	check func(args []string) error
	run   func(ctx context.Context, args []string) error
}

// build returns the command with j's checks and console around it.
func (c command) build(j *job) *cobra.Command {
	built := &cobra.Command{Use: c.use, Short: c.short, Long: wrap("", c.short+". "+c.long) + c.listing, Example: c.example}
	words := strings.Fields(c.use)
	built.Args = func(_ *cobra.Command, args []string) error {
		switch wanted := words[1:]; {
		case len(args) < len(wanted):
			return fmt.Errorf("%s is missing from 'diffmap %s'", wanted[len(args)], c.use)
		case len(args) > len(wanted):
			return fmt.Errorf("%q is one argument too many for 'diffmap %s'; join lists by commas, and quote names with blanks", args[len(wanted)], c.use)
		}
		return nil
	}
	built.RunE = func(cmd *cobra.Command, args []string) error {
		if c.check != nil {
			if err := c.check(args); err != nil {
				return err
			}
		}
		j.noteTyped(cmd.Flags(), os.Args[1:])
		j.views.setCommand(cmd.Name(), args)
		j.start()
		defer j.stopProgress()
		if err := c.run(cmd.Context(), args); err != nil {
			return failure{err}
		}
		return nil
	}
	for _, g := range c.groups {
		for _, flag := range g.flags {
			built.Flags().AddFlag(flag)
			if value, ok := flag.Value.(parsed); ok {
				// This fails only for a flag that is missing or has a completion already.
				_ = built.RegisterFlagCompletionFunc(flag.Name, cobra.FixedCompletions(value.words, cobra.ShellCompDirectiveNoFileComp))
			}
		}
	}
	american := strings.NewReplacer("neighbour", "neighbor", "colour", "color")
	built.Flags().SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		return pflag.NormalizedName(american.Replace(name))
	})
	built.SetUsageFunc(func(cmd *cobra.Command) error {
		_, err := fmt.Fprint(cmd.OutOrStderr(), c.usage(cmd.Flags().Changed("help")))
		return err
	})
	return built
}

// rare marks options that --help only names, so that it fits two screens. 'diffmap help' describes them.
func rare(f *pflag.FlagSet, names ...string) {
	for _, name := range names {
		f.Lookup(name).Annotations = map[string][]string{"rare": {}}
	}
}

func (c command) usage(brief bool) string {
	var text strings.Builder
	fmt.Fprintf(&text, "Usage: diffmap %s [options]\nExample:\n%s\n", c.use, c.example)
	var shared, named []string
	for i, g := range c.groups {
		if g.shared {
			shared = append(shared, g.title)
			continue
		}
		var listed pflag.FlagSet
		for _, flag := range g.flags {
			if brief && i > 0 && flag.Annotations["rare"] != nil { // The first group is the command's own.
				named = append(named, "--"+flag.Name)
			} else {
				listed.AddFlag(flag)
			}
		}
		fmt.Fprintf(&text, "\n%s:\n%s", g.title, listed.FlagUsagesWrapped(pageWidth))
	}
	if named != nil {
		verb, _, _ := strings.Cut(c.use, " ")
		fmt.Fprintf(&text, "\n%s\n", wrap("", fmt.Sprintf("'diffmap help %s' also describes %s.", verb, strings.Join(named, ", "))))
	}
	if shared != nil {
		fmt.Fprintf(&text, "\n%s\n", wrap("", "These groups of options in 'diffmap help embed' apply too: "+strings.Join(shared, ", ")+"."))
	}
	return text.String()
}

// shared marks groups as listed in the help of embed only.
func shared(groups ...group) []group {
	for i := range groups {
		groups[i].shared = true
	}
	return groups
}

// A typedOption is an option of the command line, with its value as the user wrote it.
type typedOption struct {
	flag  *pflag.Flag
	value string
}

// noteTyped remembers the options among some arguments, so that messages can repeat them.
func (j *job) noteTyped(flags *pflag.FlagSet, arguments []string) {
	_ = flags.ParseAll(arguments, func(flag *pflag.Flag, value string) error { // They have been parsed before.
		j.typed = append(j.typed, typedOption{flag, value})
		return nil
	})
}

// typedIn returns the arguments that gave options of the groups.
func (j *job) typedIn(groups ...group) (arguments []string) {
	for _, o := range j.typed {
		switch {
		case !slices.ContainsFunc(groups, func(g group) bool { return slices.Contains(g.flags, o.flag) }):
		case o.flag.NoOptDefVal == "":
			arguments = append(arguments, "--"+o.flag.Name, o.value)
		case o.value == o.flag.NoOptDefVal: // a switch that is on
			arguments = append(arguments, "--"+o.flag.Name)
		}
	}
	return arguments
}
