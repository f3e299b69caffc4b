/* Each verb takes the command line from its own name on, and returns the exit status. */
#pragma once

int report_main(int argc, char **argv);
int compare_main(int argc, char **argv);
int load_main(int argc, char **argv);
int export_main(int argc, char **argv);
int model_main(int argc, char **argv);
