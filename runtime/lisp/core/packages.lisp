;;;; Packages: which symbol a name stands for. Only the model's code is read through them.
;;;;
;;;; A package is a table from names to the symbols that are present in it. The built-in ones start
;;;; out empty, and take each symbol from the machine's table when it is first asked for (names.lisp
;;;; says under what key), so that nothing is listed or loaded at start-up.

(%defrecord package
  %package-names                        ; its name and its nicknames, or NIL once it is deleted
  %package-prefix                       ; how its keys start, or NIL if the model made it
  %package-table                        ; from name to presence
  %package-uses
  %package-local-nicknames              ; each as (nickname . package)
  %package-documentation)

(%defrecord presence
  %presence-symbol
  %presence-status                      ; :INTERNAL or :EXTERNAL
  %presence-shadowing-p)

(defun %new-package (names prefix uses)
  (%make 'package names prefix (%new-table 'equal) uses nil nil))

(defconstant %standard-package (%new-package '("COMMON-LISP" "CL") "" nil))
(defconstant %keyword-package (%new-package '("KEYWORD") ":" nil))
(defconstant %system-package (%new-package '("SYS") "SYS:" nil))
(defconstant %user-package
    (%new-package '("COMMON-LISP-USER" "CL-USER") "" (list %standard-package)))

(defvar %*packages*
    (list* %user-package %standard-package %keyword-package %system-package
           (%map (lambda (names) (%new-package names (%join (car names) ":") nil))
                 '(("AGENT") ("DEX" "DEXADOR") ("QURI") ("SHASHT") ("UIOP") ("SB-EXT")
                   ("QL" "QUICKLISP") ("PPCRE" "CL-PPCRE") ("ALEXANDRIA") ("SPLIT-SEQUENCE")
                   ("BABEL") ("BASE64" "CL-BASE64")))))

(defvar *package* %user-package "The current package.")

(defun %package-error (package control &rest arguments)
  (error '%simple-package-error :package package
                                :format-control control :format-arguments arguments))

(defun %package-cerror (remedy package control &rest arguments)
  (cerror remedy '%simple-package-error :package package
                                        :format-control control :format-arguments arguments))

;;; Finding packages

(defun find-package (name)
  "Return the package with the given NAME or nickname, or NIL."
  (if (packagep name)
      name
      (let ((name (string name)) (nicknames (%package-local-nicknames *package*)))
        (or (and nicknames (cdr (assoc name nicknames :test 'equal)))
            (dolist (package %*packages*)
              (when (%one-of-p name (%package-names package))
                (return package)))))))

(defun %package (designator)
  "Return the package that DESIGNATOR stands for, which must exist."
  (let ((package (find-package designator)))
    (cond ((not package) (%package-error designator "~a" (%missing-package-text designator)))
          ((%package-names package) package)
          (t (%package-error package "The package has been deleted.")))))

(defun %missing-package-text (name)
  (format nil "The package ~a does not exist. There are: ~{~a~^, ~}."
          name (mapcar #'package-name (remove %system-package %*packages*))))

(defun %locked-package-p (package)
  (and (%package-prefix package) (not (eq package %user-package))))

(defun %library-package-p (package)
  (and (%locked-package-p package) (not (eq package %standard-package))))

(defun %unlocked-package (designator)
  (let ((package (%package designator)))
    (when (%locked-package-p package)
      (%package-error package "The package ~a cannot be changed." (package-name package)))
    package))

(defun package-name (package)
  "Return the name of PACKAGE, or NIL if it has been deleted."
  (car (%package-names (if (packagep package) package (%package package)))))

(defun package-nicknames (package)
  "Return the other names of PACKAGE."
  (copy-list (cdr (%package-names (if (packagep package) package (%package package))))))

(defun list-all-packages ()
  "Return a list of the packages."
  (copy-list %*packages*))

(defun package-use-list (package)
  "Return the packages that PACKAGE uses."
  (copy-list (%package-uses (%package package))))

(defun package-used-by-list (package)
  "Return the packages that use PACKAGE."
  (let ((package (%package package)))
    (remove-if-not (lambda (user) (%memq package (%package-uses user))) (list-all-packages))))

;;; Finding symbols

(defun %presence (name package)
  "Return the presence of NAME in PACKAGE itself, or NIL."
  (cond ((gethash name (%package-table package)))
        ((eq package %standard-package)
         (and (%standard-p name) (%enter-symbol (%plain-symbol name) package :external)))
        ((%library-package-p package)
         (let ((symbol (%interned (%join (%package-prefix package) name))))
           (and symbol (%enter-symbol symbol package :external))))))

(defun %enter-symbol (symbol package status)
  (%puthash (symbol-name symbol) (%package-table package) (%make 'presence symbol status nil)))

(defun %external (name package)
  (let ((presence (%presence name package)))
    (and presence (eq (%presence-status presence) :external) presence)))

(defun %accessible (name package)
  "Return the presence that NAME leads to in PACKAGE, which may be inherited, or NIL."
  (or (%presence name package)
      (dolist (used (%package-uses package))
        (let ((presence (%external name used)))
          (when presence
            (return presence))))))

(defun %presence-of-p (symbol presence)
  (and presence (eq (%presence-symbol presence) symbol)))

(defun find-symbol (name &optional (package *package*))
  "Return the symbol called NAME in PACKAGE, and :INTERNAL, :EXTERNAL, :INHERITED or NIL."
  (let* ((name (string (%check name stringp string)))
         (package (%package package))
         (presence (%accessible name package)))
    (cond (presence (values (%presence-symbol presence)
                            (if (%presence name package) (%presence-status presence) :inherited)))
          ((and (eq package %user-package) (%agent-symbol name))
           (values (%add-symbol name package) :internal))
          (t (values nil nil)))))

(defun intern (name &optional (package *package*))
  "Like FIND-SYMBOL, but make the symbol if there is none."
  (multiple-value-bind (symbol status) (find-symbol name package)
    (values (if status symbol (%add-symbol (string name) (%package package))) status)))

(defun %add-symbol (name package)
  "Make a symbol called NAME that is present in PACKAGE. Those of a library are all external."
  (let ((symbol (%new-symbol name package))
        (external-p (and (%library-package-p package) (not (eq package %system-package)))))
    (%enter-symbol symbol package (if external-p :external :internal))
    symbol))

(defun %new-symbol (name package)
  (cond ((and (eq package %system-package) (%starts-with-p "%" name)) (%intern name))
        ((%library-package-p package) (%intern (%join (%package-prefix package) name)))
        ((and (eq package %user-package) (eq (symbol-package (%plain-symbol name)) package))
         (%plain-symbol name))
        (t (let ((symbol (make-symbol name)))
             (%set-home symbol (%unlocked-package package))
             (when (%agent-symbol name)
               (%lend (%agent-symbol name) symbol))
             symbol))))

;; PARSE-CSV, *INPUT* and the like are at hand in every package. Each package has a symbol of its
;; own for them, so that one which defines the name anew disturbs no other.
(defun %agent-symbol (name)
  (and (%one-of-p name %agent-names) (%interned name)))

(defun %lend (symbol borrower)
  "Give BORROWER the meanings of SYMBOL."
  (%set-note borrower '%lent t)
  (setf (%symbol-function borrower) (%symbol-function symbol)
        (%symbol-expander borrower) (%symbol-expander symbol)
        (%symbol-setter borrower) (%symbol-setter symbol)
        (%symbol-type borrower) (%symbol-type symbol)
        (%symbol-expansion borrower) (%symbol-expansion symbol))
  (when (boundp symbol)
    (setf (%symbol-value borrower) (%symbol-value symbol)
          (%symbol-mark borrower) '%special)))

;;; Listing symbols

(defun %presences (package)
  "Return the presences in PACKAGE that have been asked for so far."
  (loop for presence being the hash-values of (%package-table package) collect presence))

(defun %present-symbols (package)
  (when (eq package %standard-package)
    (dolist (name (%split %more-standard-names '(#\Space #\Newline) t))
      (%presence name package)))
  (when (%package-prefix package)
    (dolist (symbol (%all-symbols))
      (when (equal (%key-prefix (%name symbol)) (%package-prefix package))
        (find-symbol (symbol-name symbol) package))))
  (mapcar (lambda (presence) (%presence-symbol presence)) (%presences package)))

(defun %package-symbols (designator &rest statuses)
  "Return the symbols that have one of STATUSES in a package, or any if none is given."
  (let* ((package (%package designator))
         (statuses (or statuses '(:internal :external :inherited)))
         (sources (cons package (and (%memq :inherited statuses) (%package-uses package)))))
    (loop for source in sources
          nconc (loop for symbol in (%present-symbols source)
                      for name = (symbol-name symbol)
                      when (and (eq (%accessible name package) (%presence name source))
                                (%memq (nth-value 1 (find-symbol name package)) statuses))
                        collect symbol))))

(defun %every-symbol ()
  (loop for package in %*packages*
        nconc (remove package (%present-symbols package) :key #'symbol-package :test-not #'eq)))

(defun find-all-symbols (name)
  "Return the symbols called NAME in all the packages."
  (remove-duplicates (loop for package in %*packages*
                           for (symbol status) = (multiple-value-list
                                                  (find-symbol (string name) package))
                           when status collect symbol)))

(defmacro do-symbols ((variable &optional (package '*package*) result) &body body)
  "Run BODY with VARIABLE bound to each symbol that is accessible in PACKAGE."
  `(dolist (,variable (%package-symbols ,package) ,result) ,@body))

(defmacro do-external-symbols ((variable &optional (package '*package*) result) &body body)
  "Run BODY with VARIABLE bound to each symbol that PACKAGE exports."
  `(dolist (,variable (%package-symbols ,package :external) ,result) ,@body))

(defmacro do-all-symbols ((variable &optional result) &body body)
  "Run BODY with VARIABLE bound to each symbol of each package."
  `(dolist (,variable (%every-symbol) ,result) ,@body))

(defmacro with-package-iterator ((name packages &rest statuses) &body body)
  "Run BODY, in which (NAME) returns true, a symbol, its status and its package, until it is false."
  (unless (and statuses (subsetp statuses '(:internal :external :inherited)))
    (%program-error "WITH-PACKAGE-ITERATOR takes some of :INTERNAL, :EXTERNAL and :INHERITED."))
  (let ((remaining (%temp)))
    `(let ((,remaining (%iterator-values ,packages ',statuses)))
       (macrolet ((,name () '(values-list (or (pop ,remaining) '(nil))))) ,@body))))

(defun %iterator-values (packages statuses)
  (loop for package in (mapcar #'%package (%listify packages))
        nconc (loop for symbol in (apply #'%package-symbols package statuses)
                    collect (list t symbol (nth-value 1 (find-symbol (symbol-name symbol) package))
                                  package))))
