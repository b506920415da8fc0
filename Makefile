# Each target installs what it needs. R_LIBS chooses the library.

CARGO = sh tools/cargo.sh
NEED = sh tools/need.sh
NEED_R = Rscript tools/need.R
TARBALL = ukde_$(shell sed -n 's/^Version: *//p' DESCRIPTION).tar.gz

.PHONY: help demo install test test-rust test-r test-databases test-ggplot2 \
	test-install lint lint-rust lint-r docs check bench dist clean r package suggests
# Two package managers must not run at once.
.NOTPARALLEL:

help:
	@sed -n 's/^\([a-z-]*\):.*## /\1:/p' Makefile | \
		awk -F: '{ printf "make %-15s %s\n", $$1, $$2 }'

demo: package ## run the insurance example and save insurance.png
	Rscript inst/examples/insurance.R

install: dist ## install the package with its vignettes
	R CMD INSTALL $(TARBALL)

test: test-rust test-r ## run the Rust and R tests

test-rust:
	@$(NEED) cc
	$(CARGO) test --locked --no-fail-fast --package ukde-core

test-r: suggests package ## run the R tests, or the files that match FILTER=
	Rscript tools/test.R $(if $(FILTER),'$(FILTER)')

test-databases: ## run the database tests on DuckDB and Spark; needs micromamba
	sh tools/test-databases.sh

test-ggplot2: ## run the plot tests on ggplot2 4; needs micromamba
	sh tools/test-conda.sh ggplot2 "r-ggplot2>=4" r-ggridges r-hms r-mass

test-install: dist ## try every way of installing, each into an empty library
	@$(NEED) git
	@$(NEED_R) remotes
	bash tools/test-install.sh $(TARBALL)

lint: lint-rust lint-r ## run rustfmt, clippy and lintr

lint-rust: r
	$(CARGO) fmt --all --check
	$(CARGO) clippy --locked --workspace --all-targets -- -D warnings

# lintr looks names up in the installed package.
lint-r: suggests package
	@$(NEED_R) lintr
	Rscript tools/lint.R

docs: r ## regenerate man/ and NAMESPACE
	@$(NEED_R) roxygen2
	Rscript tools/docs.R

check: dist ## run R CMD check --as-cran on the release tarball
	@$(NEED) qpdf
	sh tools/check.sh $(TARBALL)

bench: suggests package ## compare speed and quality with other packages
	@$(NEED_R) logspline mclust
	Rscript inst/bench/speed.R
	Rscript inst/bench/quality.R

dist: suggests ## build the release tarball, which installs with no network
	@$(NEED) pandoc xz
	sh tools/dist.sh

clean: ## remove what was built
	rm -rf src/rust/target src/*.o src/*.so src/*.dll src/*.a ukde.Rcheck \
		ukde_*.tar.gz insurance.png

r:
	@$(NEED) R cc
	@$(NEED_R)

package: r
	R CMD INSTALL .

suggests: r
	@$(NEED_R) Suggests
