;;;; Closures as source: the local functions around one are found in the form that made it, and
;;;; the machine tells which variables it has captured, each as (name . cell).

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

(defun %cell-key (variable)
  `(cell ,(%id (cdr variable))))

(defun %closure-parts (function)
  "Return a form for FUNCTION, and then the variables that it needs."
  (destructuring-bind (&optional name parameters doc source) (%self-of function)
    (unless source
      (error "it holds a function that has no source"))
    (let ((variables (%distinct-variables (%closed-over function)))
          (body (if (eq name 'lambda)
                    (car source)
                    (%function-body (%base-name name) (car source)))))
      (when (%group variables)
        (error "it shares a variable with a definition"))
      (%remark-newer-macros body (third source))
      (cons (%with-local-definitions `(lambda ,parameters ,@body)
                                     (find-if #'consp (first source)) (second source))
            variables))))

;;; Definitions that share a variable are written in one LET.

(%defrecord enclosed
  %enclosed-definitions                 ; as an entry has them
  %enclosed-form
  %enclosed-variables
  %enclosed-macros)                     ; %*MACROS*, as it was then

(defvar %*enclosed* nil "The definitions that close over a variable, last first.")

(defun %keep-enclosed (definitions form variables path)
  "Keep a FORM that closes over VARIABLES. PATH has the forms around it, which bind them."
  (push (%create enclosed %enclosed-definitions definitions %enclosed-form form
                       %enclosed-variables variables %enclosed-macros %*macros*)
        %*enclosed*)
  (dolist (variable variables)
    (let ((watch (%watch (%cell-key variable) (lambda () (second variable))))
          (binding (loop for outer in path
                         thereis (and (%memq (car outer) '(let let*))
                                      (find (car variable) (second outer) :key #'%first-atom)))))
      (setf (%watch-captured watch) variable)
      (%note-origin watch (second (%listify binding)))))
  ;; This holds the group's place in the log. Its text is made with the values, after the call.
  (multiple-value-bind (definitions forms) (%group variables)
    (%place definitions `(let () ,@forms) nil)))

(defun %group (variables)
  "Return the definitions, the forms and the variables that VARIABLES tie together."
  (let ((definitions nil) (forms nil) (all variables))
    (dolist (it %*enclosed*)
      (when (intersection variables (%enclosed-variables it) :key #'cdr)
        (setq definitions (append (%enclosed-definitions it) definitions)
              forms (cons (%enclosed-form it) forms)
              all (union all (%enclosed-variables it) :key #'cdr))))
    (if (> (length all) (length variables))
        (%group all)
        (values definitions forms (sort (copy-list all) #'string< :key #'car)))))

(defun %watches-around (key)
  "Return the watches of the variables that the definition with KEY closes over."
  (loop for it in %*enclosed*
        when (assoc key (%enclosed-definitions it) :test #'equal)
          append (loop for variable in (%enclosed-variables it)
                       collect (gethash (%cell-key variable) %*watches*))))

(defun %write-group (watch)
  "Put a LET into the log. If only its values have changed, the rest of its text stays."
  (multiple-value-bind (definitions forms variables) (%group (list (%watch-captured watch)))
    (%or-left-out (mapcar #'car definitions)
      (let* ((key (car (car definitions))) (entry (%owner key))
             (form (and key (%group-form variables forms key))))
        (cond ((not key) (remhash (%watch-key watch) %*watches*))
              ((and entry (not (%run-by (%closures-code))) (%set-bindings entry form)))
              (t (dolist (it %*enclosed*)
                   (when (%memq (%enclosed-form it) forms)
                     (%remark-newer-macros (%enclosed-form it) (%enclosed-macros it))))
                 (setq entry (%place definitions `(let () ,@forms ,(%closures-code))
                                     (%source-text form)))))
        (when key
          (setf (%entry-data-p entry) (some #'%marked-p (mapcar #'second (second form)))))))))

(defun %set-bindings (entry form)
  "Give ENTRY the values in the LET FORM, and return true, if it is a LET of the same variables."
  (let ((text (%entry-text entry)) (*package* (%entry-package entry))
        (old (or (second (%entry-code entry)) (second form))))
    (when (or (not text)                ; as %KEEP-ENCLOSED left it
              (and (eq (%entry-kind entry) :definition) (not (%needed-p entry))
                   (%starts-with-p "(let (" text) (not (search "#1=" text))
                   (not (set-exclusive-or old (second form) :key #'%first-atom))))
      (setf %*unsaved* t
            (%entry-text entry) (if text
                                    (%join "(let " (%source-text (second form))
                                           (subseq text (%form-end (%input-stream text 0) 5)))
                                    (%source-text form))))))

(defun %group-form (variables forms key)
  (let ((bindings nil) (body (%code-copy forms)))
    (loop for variable in (%distinct-variables variables)
          for name = (car variable)
          for watch = (gethash (%cell-key variable) %*watches*)
          for (form reason) = (multiple-value-list
                               (%watched-form watch (format nil "~a in ~a" name (second key)) key))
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
