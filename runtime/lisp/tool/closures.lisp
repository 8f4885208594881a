;;;; Closures as source: the local functions around one are found in the form that made it, and
;;;; the kernel tells which variables it has captured, each as (name . cell).

(%defprimitive %captured (function))
(%defprimitive %apply-to-cells (function cells))

(defun %enclosing-forms (part tree)
  "Return the lists that lead from TREE down to the form PART, innermost first."
  (when (and (consp tree) (not (eq (car tree) 'quote)))
    (loop for (item) on tree
          for path = (%enclosing-forms part item)
          when (or path (eq item part)) return (append path (list tree)))))

(defun %with-local-definitions (form part origin)
  "Wrap FORM in the local functions and macros around PART, in ORIGIN: (top-level-form . scope)."
  (let* ((names (%collecting
                  (dolist (entry (cdr origin))
                    (when (and (%memq (%first-atom entry) '(%operator %symbol-macro))
                               (%mentions-p (list (second entry)) form nil))
                      (%collect (second entry))))))
         (path (and names (%enclosing-forms part (car origin)))))
    (dolist (outer path)
      (when (and (%memq (car outer) '(flet labels macrolet symbol-macrolet))
                 (or (eq (car outer) 'labels) (not (%memq (second outer) path))))
        (setq form (list (car outer) (second outer) form)
              names (set-difference names (mapcar #'car (second outer))))))
    (if names (error "a macro made the local ~a that it uses" (car names)) form)))

(defun %closed-over (function)
  "Return the variables that FUNCTION and its local functions have captured."
  (let ((found nil))
    (dolist (captured (%captured function) found)
      (destructuring-bind (name value) captured
        (cond ((or (symbol-package name) (string/= name "G")) ; not one of %TEMP's
               (pushnew captured found :key #'cdr))
              ((functionp value) (setq found (union found (%closed-over value) :key #'cdr)))
              (t (error "it uses a block or a variable that a macro made")))))))

(defun %distinct-variables (variables)
  (when (< (length (remove-duplicates variables :key #'car)) (length variables))
    (error "it closes over two variables of one name"))
  variables)

(defun %closure-parts (function)
  "Return a form for FUNCTION, and then the variables that it needs."
  (destructuring-bind (&optional name parameters doc source) (%self-of function)
    (unless source
      (error "it holds a function that has no source"))
    (let ((variables (%distinct-variables (%closed-over function)))
          (body (if (eq name 'lambda)
                    (car source)
                    (%function-body (%base-name name) (car source)))))
      (when (some (lambda (variable) (gethash (cdr variable) %*watches*)) variables)
        (error "it shares a variable with a definition"))
      (cons (%with-local-definitions `(lambda ,parameters ,@body)
                                     (find-if #'consp (first source)) (second source))
            variables))))

;;; Definitions that share a variable are written in one LET.

(%defrecord enclosed
  %enclosed-keys
  %enclosed-form
  %enclosed-variables)

(defvar %*enclosed* nil "The definitions that close over a variable, last first.")

(defun %keep-enclosed (keys form variables path)
  (push (%make 'enclosed keys form variables) %*enclosed*)
  (dolist (variable variables)
    (let ((watch (%watch (cdr variable) (lambda () (second variable))
                         (lambda (watch) (%write-group variable))))
          (binding (loop for outer in path
                         thereis (and (%memq (car outer) '(let let*))
                                      (find (car variable) (second outer) :key #'%first-atom)))))
      (%note-origin watch (second (%listify binding)))))
  (multiple-value-bind (all-keys forms) (%group variables)
    (%place all-keys `(let () ,@forms) nil)))

(defun %group (variables)
  "Return the keys, the forms and the variables of all the definitions that VARIABLES tie together."
  (let ((keys nil) (forms nil) (all variables))
    (dolist (it %*enclosed*)
      (when (intersection variables (%enclosed-variables it) :key #'cdr)
        (setq keys (append (%enclosed-keys it) keys)
              forms (cons (%enclosed-form it) forms)
              all (union all (%enclosed-variables it) :key #'cdr))))
    (if (> (length all) (length variables))
        (%group all)
        (values keys forms (sort (copy-list all) #'string< :key #'car)))))

(defun %write-group (variable)
  (multiple-value-bind (keys forms variables) (%group (list variable))
    (%or-left-out keys
      (let* ((piece (and keys (%owner (car keys))))
             (form (and keys (%group-form variables forms (second (car keys)) piece)))
             ;; A macro that was used with the old values must be loaded with them.
             (free-p (and keys (not (%needed-p piece t)))))
        (cond ((not keys) (remhash (cdr variable) %*watches*))
              ((and free-p (subsetp keys (%piece-keys piece) :test #'equal)
                    (%set-bindings piece form)))
              ((and (or free-p (not (%piece-text piece))) (%definitions-p (%piece-form piece))
                    (not (set-exclusive-or keys (%piece-keys piece) :test #'equal)))
               (%set-text piece (%source-text form (%piece-package piece))))
              (t (%place keys form (%source-text form))))))))

(defun %set-bindings (piece form)
  "If PIECE is a LET of the same variables as FORM, replace just their values, and return true."
  (let ((old (%piece-form piece)) (text (%piece-text piece)))
    (when (and text (%starts-with-p "(let (" text) (not (search "#1=" text)) (%definitions-p old)
               (not (set-exclusive-or (second old) (second form) :key #'%first-atom)))
      (%set-text piece (%join "(let " (%source-text (second form) (%piece-package piece))
                              (subseq text (%form-end text 5))))
      t)))

(defun %group-form (variables forms user piece)
  (let ((bindings nil) (body (%code-copy forms)))
    (loop for (name . cell) in (%distinct-variables variables)
          for watch = (gethash cell %*watches*)
          for (form reason) = (multiple-value-list
                               (%watched-form watch (format nil "~a in ~a" name user) piece))
          do (if (%environment-form-p form)
                 (setq body `((symbol-macrolet ((,name ,form)) ,@body)))
                 (push (list name (if reason (%fresh-form watch) form)) bindings)))
    `(let ,(reverse bindings) ,@body)))

(defun %fresh-form (watch)
  "Return a form for a cache that cannot be saved, as it was before anything was put in it."
  (let ((value (%watched-value watch)) (form (%first-form watch)))
    (cond ((hash-table-p value) `(make-hash-table :test ',(hash-table-test value)))
          ((%code-p form) form)
          ((and (vectorp value) (adjustable-array-p value) (array-has-fill-pointer-p value))
           `(make-array 0 :adjustable t :fill-pointer 0
                          :element-type ',(array-element-type value))))))
