;;;; Making and changing packages, and the conflicts of names that this can cause.

(defun %free-names (names package)
  "Return NAMES as strings, for PACKAGE. No other package may have any of them."
  (loop for name in (remove-duplicates (mapcar #'string names) :test #'equal :from-end t)
        if (%memq (find-package name) (list nil package))
          collect (copy-seq name)
        else
          do (%package-cerror "Leave it as it is." name "A package named ~a exists already." name)))

;; The standard leaves the default for USE open. SBCL's is none, which is never what was meant.
(defun make-package (name &key nicknames (use '("COMMON-LISP")))
  "Make a package."
  (%changing (make-package name :nicknames nicknames :use use)
    (let ((names (%free-names (cons name nicknames) nil)))
      (or (find-package (string name))
          (let ((package (%new-package names nil nil)))
            (use-package use package)
            (setq %*packages* (append %*packages* (list package)))
            package)))))

(defun rename-package (package name &optional nicknames)
  "Replace the name and the nicknames of PACKAGE, and return it."
  (%changing (rename-package package name nicknames)
    (let ((package (%unlocked-package package)))
      (setf (%package-names package)
            (or (%free-names (cons (if (packagep name) (package-name name) name) nicknames) package)
                (%package-names package)))
      package)))

(defun delete-package (designator)
  "Delete a package, and return true unless it was gone already."
  (%changing (delete-package designator)
    (let ((package (find-package designator)))
      (cond ((not package)
             (%package-cerror "Return NIL." designator "~a" (%missing-package-text designator)))
            ((%package-prefix package)
             (%package-error package "The package ~a cannot be deleted." (package-name package)))
            ((%package-names package)
             (dolist (user (package-used-by-list package))
               (%package-cerror "Stop using it." package "~s is used by ~s." package user)
               (unuse-package package user))
             (dolist (symbol (%present-symbols package))
               (%remove-symbol symbol package))
             (setq %*packages* (remove package %*packages*))
             (setf (%package-names package) nil)
             (when (eq *package* package)
               (setq *package* %user-package))
             t)))))

;;; Conflicts

(defun %meaningful-p (symbol)
  (or (fboundp symbol) (boundp symbol) (%symbol-type symbol) (%symbol-expansion symbol)))

;; A library's function causes no error, since one thinks of using a library just after a call
;; has failed, and by then the name has been read.
(defun %conflict-p (symbol package)
  "Does PACKAGE have another symbol with the name of SYMBOL? That is an error; if it is continued,
the other symbol stays."
  (let* ((presence (%accessible (symbol-name symbol) package))
         (rival (if presence (%presence-symbol presence) symbol))
         (home (symbol-package symbol)))
    (cond ((eq rival symbol))
          ((or (not home) (not (%library-package-p home)) (boundp symbol))
           (%conflict-error package symbol rival))
          ((not (or (%meaningful-p rival) (%locked-p rival))) (%lend symbol rival)))
    (not (eq rival symbol))))

(defun %conflict-error (package symbol rival)
  (%package-cerror "Keep the symbol that was there." package
                   "~s would conflict with ~s in the package ~a. Use SHADOWING-IMPORT to choose."
                   symbol rival (package-name package)))

(defun %prepare-to-inherit (symbol package)
  (let* ((name (symbol-name symbol)) (presence (%presence name package)))
    (when (and (not (and presence (%presence-shadowing-p presence))) (%conflict-p symbol package))
      (shadowing-import (list (find-symbol name package)) package))))

;;; Using and exporting

(defmacro %changing-each ((function argument) (variable list) &body body)
  "The body of a FUNCTION of ARGUMENT and PACKAGE, which changes that for each element of LIST."
  `(%changing (,function ,argument package)
     (let ((package (%unlocked-package package)))
       (dolist (,variable ,list t) ,@body))))

(defun use-package (packages &optional (package *package*))
  "Make PACKAGE inherit the external symbols of PACKAGES."
  (%changing-each (use-package packages) (used (mapcar #'%package (%listify packages)))
    (when (eq used %keyword-package)
      (%package-error used "The package KEYWORD cannot be used."))
    (unless (%memq used (cons package (%package-uses package)))
      ;; Going by what PACKAGE can see spares listing all that a built-in package exports.
      (dolist (presence (mapcan #'%presences (cons package (%package-uses package))))
        (let ((offered (%external (symbol-name (%presence-symbol presence)) used)))
          (when offered
            (%prepare-to-inherit (%presence-symbol offered) package))))
      (unless (%package-prefix used)
        (dolist (symbol (%package-symbols used :external))
          (%prepare-to-inherit symbol package)))
      (setf (%package-uses package) (append (%package-uses package) (list used))))))

(defun unuse-package (packages &optional (package *package*))
  "Make PACKAGE stop inheriting from PACKAGES."
  (%changing-each (unuse-package packages) (used (mapcar #'%package (%listify packages)))
    (setf (%package-uses package) (remove used (%package-uses package)))))

(defun %check-accessible (symbol package)
  (unless (%presence-of-p symbol (%accessible (symbol-name symbol) package))
    (%package-cerror "Import it." package "~s is not accessible in the package ~a."
                     symbol (package-name package))
    (shadowing-import (list symbol) package)))

(defun export (symbols &optional (package *package*))
  "Make SYMBOLS external in PACKAGE."
  (%changing-each (export symbols) (symbol (%listify symbols))
    (%check-accessible symbol package)
    (dolist (user (package-used-by-list package))
      (%prepare-to-inherit symbol user))
    (setf (%presence-status (%make-present symbol package)) :external)))

(defun unexport (symbols &optional (package *package*))
  "Make SYMBOLS internal in PACKAGE."
  (%changing-each (unexport symbols) (symbol (%listify symbols))
    (%check-accessible symbol package)
    (let ((presence (%presence (symbol-name symbol) package)))
      (when presence
        (setf (%presence-status presence) :internal)))))

;;; Importing and shadowing

(defun %make-present (symbol package)
  "Return the presence of SYMBOL in PACKAGE. Any other symbol of that name is removed."
  (let ((presence (%presence (symbol-name symbol) package)))
    (unless (%presence-of-p symbol presence)
      (when presence
        (%remove-symbol (%presence-symbol presence) package))
      (setq presence (%enter-symbol symbol package :internal)))
    (unless (symbol-package symbol)
      (%set-home symbol package))
    presence))

(defun %remove-symbol (symbol package)
  (remhash (symbol-name symbol) (%package-table package))
  (when (eq (symbol-package symbol) package)
    (%set-home symbol nil)))

(defun import (symbols &optional (package *package*))
  "Make SYMBOLS present in PACKAGE."
  (%changing-each (import symbols) (symbol (%listify symbols))
    (unless (%conflict-p symbol package)
      (%make-present symbol package))))

(defun shadowing-import (symbols &optional (package *package*))
  "Make SYMBOLS present in PACKAGE, in place of any others with their names."
  (%changing-each (shadowing-import symbols) (symbol (%listify symbols))
    (setf (%presence-shadowing-p (%make-present symbol package)) t)))

(defun shadow (names &optional (package *package*))
  "Give PACKAGE symbols of its own for NAMES, which hide any that it would inherit."
  (%changing-each (shadow names) (name (mapcar #'string (%listify names)))
    (unless (%presence name package)
      (%inherit-unlocked (%add-symbol name package) package))
    (setf (%presence-shadowing-p (%presence name package)) t)))

(defun package-shadowing-symbols (package)
  "Return the symbols in PACKAGE that hide others."
  (loop for presence in (%presences (%package package))
        when (%presence-shadowing-p presence) collect (%presence-symbol presence)))

(defun unintern (symbol &optional (package *package*))
  "Remove SYMBOL from PACKAGE, and return true if it was present there."
  (%changing (unintern symbol package)
    (let ((package (%package package)) (name (symbol-name symbol)))
      (when (%presence-of-p symbol (%presence name package))
        (let ((hidden (remove-duplicates (loop for used in (%package-uses package)
                                               when (%external name used)
                                                 collect (find-symbol name used)))))
          (cond ((cdr hidden) (%conflict-error package (first hidden) (second hidden)))
                (t (%remove-symbol symbol (%unlocked-package package))
                   t)))))))

;;; DEFPACKAGE

(defmacro in-package (name)
  "Make the package NAME current."
  `(setq *package* (%package ',name)))

(defmacro defpackage (name &rest options)
  "Make the package NAME, or add to it, as OPTIONS such as (:USE ...) and (:EXPORT ...) say."
  `(%define-package ',name ',options))

(defun %option-names (key options)
  (loop for option in options
        when (eq (car option) key)
          append (mapcar #'string (if (%memq key '(:import-from :shadowing-import-from))
                                      (cddr option)
                                      (cdr option)))))

(defun %check-package-options (options)
  (dolist (option options)
    (case (and (consp option) (car option))
      ((:nicknames :local-nicknames :use :shadow :shadowing-import-from :import-from :intern
        :export))
      ((:size :documentation) (when (cdr (%option-arguments (car option) options))
                                (%program-error "DEFPACKAGE takes only one ~s." (car option))))
      (t (%program-error "~s is not an option of DEFPACKAGE." option))))
  (dolist (exclusive '((:shadow :shadowing-import-from :import-from :intern) (:intern :export)))
    (loop for (key . others) on exclusive
          do (dolist (other others)
               (dolist (name (intersection (%option-names key options) (%option-names other options)
                                           :test #'equal))
                 (%program-error "DEFPACKAGE has ~a under both ~s and ~s." name key other))))))

(defun %imported-symbols (key options)
  (loop for (option source . names) in options
        when (eq option key)
          append (loop with package = (%package source)
                       for name in (mapcar #'string names)
                       unless (or (%library-package-p package)
                                  (nth-value 1 (find-symbol name package)))
                         do (%package-cerror "Intern it." package "There is no symbol ~a in ~s."
                                             name package)
                       collect (intern name package))))

(defun %define-package (name options)
  (%check-package-options options)
  (let* ((nicknames (%option-names :nicknames options))
         (uses (mapcar #'%package
                       (if (assoc :use options) (%option-arguments :use options) '(:cl))))
         (shadowing (%imported-symbols :shadowing-import-from options))
         (imports (%imported-symbols :import-from options))
         (package (or (find-package name) (make-package name :nicknames nicknames :use nil))))
    (rename-package package package (append (package-nicknames package) nicknames))
    (shadow (%option-names :shadow options) package)
    (shadowing-import shadowing package)
    (use-package uses package)
    (import imports package)
    (dolist (name (%option-names :intern options))
      (intern name package))
    (dolist (name (%option-names :export options))
      (export (list (intern name package)) package))
    (setf (%package-documentation package) (second (assoc :documentation options))
          (%package-local-nicknames package)
          (loop for (nickname other) in (%option-arguments :local-nicknames options)
                collect (cons (string nickname) (%package other))))
    package))
