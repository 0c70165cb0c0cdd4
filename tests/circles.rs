//! No files import each other in a circle, but for a module and its own parts.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use syn::visit::{self, Visit};

/// A path as its names.
type Names = Vec<String>;

/// The paths that a file names, outside its tests.
#[derive(Default)]
struct Mentions {
    paths: Vec<Names>,
    /// Within a `use`, the names so far.
    prefix: Names,
}

impl<'a> Visit<'a> for Mentions {
    fn visit_use_path(&mut self, path: &'a syn::UsePath) {
        self.prefix.push(path.ident.to_string());
        self.visit_use_tree(&path.tree);
        self.prefix.pop();
    }

    fn visit_use_name(&mut self, name: &'a syn::UseName) {
        self.paths.push([&self.prefix[..], &[name.ident.to_string()]].concat());
    }

    fn visit_use_glob(&mut self, _: &'a syn::UseGlob) {
        self.paths.push(self.prefix.clone());
    }

    fn visit_path(&mut self, path: &'a syn::Path) {
        if path.segments.len() > 1 {
            self.paths.push(path.segments.iter().map(|it| it.ident.to_string()).collect());
        }
        visit::visit_path(self, path);
    }

    fn visit_item_mod(&mut self, _: &'a syn::ItemMod) {}
}

/// Each file of a crate, by the names of its module.
#[derive(Default)]
struct Crate(BTreeMap<Names, Vec<Names>>);

impl Crate {
    fn add(&mut self, module: Names, source: &str) {
        let mut mentions = Mentions::default();
        mentions.visit_file(&syn::parse_file(source).unwrap());
        self.0.insert(module, mentions.paths);
    }

    fn add_folder(&mut self, folder: &Path, module: &[String]) {
        for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
            let name = path.file_stem().unwrap().to_str().unwrap().to_owned();
            let is_root = ["lib", "main", "mod"].contains(&name.as_str());
            let own = [module, &[name][..usize::from(!is_root)]].concat();
            if path.is_dir() && !path.ends_with("bin") {
                self.add_folder(&path, &own);
            } else if path.extension().is_some_and(|it| it == "rs") {
                self.add(own, &std::fs::read_to_string(path).unwrap());
            }
        }
    }

    /// The file that defines what a path in `from` names, if it is of this crate.
    fn home(&self, from: &Names, path: &Names) -> Option<Names> {
        let mut module = from.clone();
        for (place, name) in path.iter().enumerate() {
            let child = [&module[..], std::slice::from_ref(name)].concat();
            match name.as_str() {
                "crate" => module.clear(),
                "super" => _ = module.pop(),
                "self" => {}
                _ if self.0.contains_key(&child) => module = child,
                _ if place == 0 => return None,
                _ => {
                    let is_export = |it: &&Names| it.last() == Some(name) && *it != path;
                    let export = self.0.get(&module)?.iter().find(is_export);
                    return export.and_then(|it| self.home(&module, it)).or(Some(module));
                }
            }
        }
        Some(module)
    }

    fn in_circles(&self) -> Vec<String> {
        let imports = |(module, paths): (&Names, &Vec<Names>)| {
            let homes = paths.iter().filter_map(|path| self.home(module, path));
            let others = homes.filter(|it| !it.starts_with(module) && !module.starts_with(it));
            (module.clone(), others.collect())
        };
        let imports: BTreeMap<Names, BTreeSet<Names>> = self.0.iter().map(imports).collect();
        let leads_back = |start: &&Names| {
            let (mut seen, mut pending) = (BTreeSet::new(), vec![*start]);
            while let Some(module) = pending.pop() {
                pending.extend(
                    imports.get(module).into_iter().flatten().filter(|it| seen.insert(*it)),
                );
            }
            seen.contains(start)
        };
        imports.keys().filter(leads_back).map(|module| module.join("/")).collect()
    }
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    for root in ["src", "src/bin/islesleep", "bevy/src", "python/src"] {
        let mut all = Crate::default();
        all.add_folder(&Path::new(env!("CARGO_MANIFEST_DIR")).join(root), &[]);
        assert!(all.0.len() > 5 && all.in_circles().is_empty(), "{root}: {:?}", all.in_circles());
    }
}

#[test]
fn a_circle_is_seen_through_an_export() {
    let mut all = Crate::default();
    all.add(Vec::new(), "pub use a::A;");
    all.add(vec!["a".into()], "fn f() { super::b::f() }");
    all.add(vec!["b".into()], "use crate::{A, c};");
    all.add(vec!["c".into()], "use std::fmt;");
    assert_eq!(all.in_circles(), ["a", "b"]);
}
