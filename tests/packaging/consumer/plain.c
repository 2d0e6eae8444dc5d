#include <sheaf/c.h>
#include <stdio.h>
#include <string.h>

int main(void) {
  const char* insert = "{\"insert\": \"teas\", \"documents\": [{\"_id\": 1}]}";
  sheaf_error_t* error = NULL;
  sheaf_t* store = sheaf_open(":memory:", NULL, &error);
  char* reply = sheaf_run_json(store, NULL, "shop", insert, &error);
  if (reply == NULL || sheaf_run_json(store, NULL, "shop", insert, &error) != NULL) return 1;
  printf("%.*s} %d\n", (int)(strstr(reply, ", \"$cluster") - reply), reply, (int)sheaf_error_code(error));
  sheaf_free(reply);
  sheaf_error_free(error);
  return sheaf_close(store, NULL) ? 0 : 1;
}
