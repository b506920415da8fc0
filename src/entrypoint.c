// R looks for R_init_ukde; the routines themselves are registered from Rust.
void R_init_ukde_extendr(void *dll);
void register_extendr_panic_hook(void);

void R_init_ukde(void *dll) {
  register_extendr_panic_hook();
  R_init_ukde_extendr(dll);
}
